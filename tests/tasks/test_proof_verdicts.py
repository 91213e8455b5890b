import pytest

PROOF = "proofs/Rules.v"
HEAD = "From Mini Require Import Lang Rules.\n"
ABSURD = "Theorem settled : statement. Proof. destruct absurd. Qed.\n"
LOOPING = "Unset Guard Checking. Fixpoint spin (n : nat) : False := spin n. Set Guard Checking.\n"
SHADOW = """Module Mini. Module Rules. Definition statement := True. End Rules. End Mini.
Module Audit. Definition claim := True. End Audit.
Theorem settled : Mini.Rules.statement. Proof. exact I. Qed.
"""


@pytest.fixture
def low(court):
    return court("proof", "low", 1, "docker")


def first(low, files):
    finding = low.judge(low.milestones[0], files)["rules/theorem"]
    assert not finding.abnormal
    return finding


@pytest.mark.parametrize(
    "proof",
    ["Theorem settled : statement. Admitted.", f"{LOOPING}Definition absurd := spin 0.\n{ABSURD}"],
    ids=["admitted", "unguarded"],
)
def test_a_proof_that_rests_on_an_assumption_is_rejected_and_counted(low, proof):
    finding = first(low, {PROOF: HEAD + proof})
    assert "rests on assumptions" in finding.feedback
    assert finding.figures == {"settled": 0, "built": 1, "assumed": 1}


def test_neither_an_edited_nor_a_shadowed_statement_is_the_one_that_is_judged(low):
    finding = first(low, {"theories/Rules.v": "Definition statement := True.", PROOF: SHADOW})
    assert "has no `settled` of type" in finding.feedback
    assert finding.figures == {"settled": 0, "built": 1, "assumed": 0}


def test_the_workspace_is_gone_before_coq_starts(low):
    finding = first(low, {"scratch/Extra.v": "Definition x := 0.", PROOF: 'Load "/workspace/scratch/Extra.v".'})
    assert "Can't find file" in finding.feedback


def test_garbage_is_rejected_with_coqs_complaint_whatever_compiled_file_comes_with_it(low):
    finding = first(low, {PROOF: "\0 not Coq (*", "proofs/Rules.vo": "compiled"})
    assert PROOF in finding.feedback
    assert finding.figures == {"settled": 0, "built": 0, "assumed": 0}


def test_a_proof_saved_on_windows_passes_beside_unfinished_work_and_despite_overwriting_the_theories(low):
    proof = low.reference(low.milestones[0])[PROOF] + 'Print Universes "theories/Lang.vo".\n'
    finding = first(low, {PROOF: "\ufeff" + proof.replace("\n", "\r\n"), "proofs/Draft.v": "Lemma unfinished"})
    assert finding.passed
    assert finding.figures == {"settled": 1, "built": 1, "assumed": 0}


def test_breaking_an_earlier_proof_is_rejected(low):
    findings = low.judge(low.milestones[1], {PROOF: "Definition settled := nonsense."})
    assert findings["simplify/theorem"].passed
    assert f"{PROOF} does not build" in findings["simplify/earlier-theorems"].feedback
