From Proofs Require Import Rules.
From Mini Require Import Stepper.

Section Behaviour.
Variable b : behaviour.

Definition reaches p := exists n, steps n p = Over b.

Lemma reaches_step p : reaches (step p) -> reaches p.
Proof. intros [n H]. now exists (S n). Qed.

Lemma reaches_next p : reaches p -> reaches (step p).
Proof. intros [[|n] H]; [cbn in H; subst; now exists 0|now exists n]. Qed.

Lemma forward c : forall s g t k, runs c s g t -> reaches (Leaving g k t) -> reaches (Before c k s).
Proof.
  induction c; intros s g t k R L.
  1-4, 8-9: apply reaches_step; apply runs_exec in R as [n R]; revert R; cbn; unfold with_value, needing;
    repeat case_one; intros R; inv R; auto; exact (reaches_next _ L).
  - apply reaches_step. undo; eapply IHc1; eauto; apply reaches_step; [cbn; eauto|].
    destruct g; try easy. exact (reaches_next _ L).
  - apply reaches_step. cbn. unfold needing.
    undo; match goal with H : eval _ _ = _ |- _ => rewrite H end; rewrite ?Heqb0; eauto. exact (reaches_next _ L).
  - revert L. pattern s, g, t. revert s g t R.
    apply while_ind; [intros s g t h u R G _ IH L; specialize (IH L)|intros s t R L|intros s t R L];
      apply reaches_step; cbn; unfold needing; undo; match goal with H : eval _ _ = _ |- _ => rewrite H end;
      rewrite ?Heqb0; auto; try exact (reaches_next _ L); (eapply IHc; [eassumption|]); apply reaches_step; auto.
    exact (reaches_next _ L).
Qed.

(** What the stack has yet to do, by the rules of the manual. *)
Fixpoint unwinds (k : list frame) (g : signal) (s : state) : Prop :=
  match k, g with
  | [], _ => observe (Some (g, s)) = Some b
  | Then c :: k, Next => exists h t, runs c s h t /\ unwinds k h t
  | Inside e c :: k, (Next | Continued) => exists h t, runs (While e c) s h t /\ unwinds k h t
  | Inside _ _ :: k, Broke => unwinds k Next s
  | _ :: k, _ => unwinds k g s
  end.

Definition means p :=
  match p with
  | Before c k s => exists g t, runs c s g t /\ unwinds k g t
  | Leaving g k s => unwinds k g s
  | Over a => a = b
  end.

Lemma unwinds_trap k s : Traps (output s) = b -> unwinds k Trapped s.
Proof. intros H. induction k as [|[]]; cbn; congruence. Qed.

Lemma backward p : means (step p) -> means p.
Proof.
  destruct p as [c k s|g k s|]; auto.
  2: { destruct g; try apply unwinds_trap; destruct k as [|[]]; cbn; auto; congruence. }
  destruct c; cbn [step]; unfold needing; repeat match goal with |- context [eval s ?e] => destruct (eval s e) eqn:? end;
    cbn [means]; intros H;
    try (exists Trapped, s; split; [try apply RunAbort; eapply RunTrap; [|eassumption]; cbn; auto|now apply unwinds_trap]; fail);
    try (do 2 eexists; split; [constructor; eassumption|exact H]).
  - destruct H as (g & t & R & U). destruct g; cbn in U; [destruct U as (h & u & ? & ?); eauto using RunSeq|..];
      do 2 eexists; (split; [apply RunSeqLeft; [exact R|easy]|exact U]).
  - destruct H as (g & t & R & U). eauto using RunIf.
  - pose proof (fun g t => RunIf e c Break s z g t Heqo) as I. destruct (truthy z).
    + destruct H as (g & t & R & U). apply I in R.
      destruct g; cbn in U; try destruct U as (h & u & ? & ?); eauto 8 using RunAgain, RunLeave, RunAbort.
    + eauto 6 using RunLeave, RunBreak.
Qed.

Lemma reaches_means n : forall p, steps n p = Over b -> means p.
Proof. induction n; cbn; intros p H; [now subst|auto using backward]. Qed.
End Behaviour.

Theorem settled : statement.
Proof.
  left. intros p input b. rewrite behaves_runs. split.
  - intros (g & t & R & O). apply (forward b _ _ _ _ _ R). exists 1. destruct g; now inv O.
  - intros [n H]. exact (reaches_means _ _ _ H).
Qed.
