(** By limits: a result is one that all large amounts of fuel give. No monotonicity lemma is needed. *)
From Coq Require Import Lia.
From Mini Require Import Lang Rules.

Definition with_fuels (outer inner : nat) (c : stmt) (s : state) : result :=
  match c with While e b => loop outer (exec inner (If e b Break)) s | _ => exec inner c s end.

Definition tends c s r := exists least, forall outer inner, least <= outer -> least <= inner -> with_fuels outer inner c s = Some r.

Lemma diagonal n c s : exec n c s = with_fuels n n c s.
Proof. now destruct c. Qed.

Lemma limit c s g t : runs c s g t -> tends c s (g, t).
Proof.
  induction 1; repeat match goal with H : tends _ _ _ |- _ => let n := fresh "n" in let L := fresh "L" in destruct H as [n L] end.
  1-6: exists 0; intros; cbn; unfold with_value; now rewrite ?H, ?H0.
  - exists 0. intros. destruct c; cbn in *; unfold with_value; intuition subst; rewrite H0; auto. now destruct (eval s address).
  - exists (n + n0). intros. cbn. rewrite diagonal, L0 by lia. cbn. rewrite diagonal. apply L; lia.
  - exists n. intros. cbn. rewrite diagonal, L by lia. now destruct g.
  - exists n. intros. cbn. unfold with_value. rewrite H. destruct (truthy v); rewrite diagonal; now apply L.
  - exists (S (n + n0)). intros [|outer] inner A B; [lia|]. cbn [with_fuels loop] in *. rewrite (L0 inner inner) by lia.
    destruct H0; subst; apply L; lia.
  - exists (S n). intros [|outer] inner A B; [lia|]. cbn [with_fuels loop] in *. now rewrite (L inner inner) by lia.
  - exists (S n). intros [|outer] inner A B; [lia|]. cbn [with_fuels loop] in *. now rewrite (L inner inner) by lia.
Qed.

Definition derivable c s (r : result) := match r with Some (g, t) => runs c s g t | None => True end.

Lemma branch n e a b s : derivable a s (exec n a s) -> derivable b s (exec n b s) -> derivable (If e a b) s (exec n (If e a b) s).
Proof.
  cbn. unfold with_value. destruct (eval s e) as [v|] eqn:E; [|intros; apply (RunTrap _ e); cbn; auto].
  pose proof (fun g t => RunIf e a b s v g t E). destruct (truthy v), (exec n a s) as [[]|], (exec n b s) as [[]|]; cbn; auto.
Qed.

Lemma derived n c : forall s, derivable c s (exec n c s).
Proof.
  induction c; intros s; try (now constructor); try (now apply branch).
  1-3: cbn; unfold with_value; repeat match goal with |- context [eval ?s ?e] => destruct (eval s e) eqn:? end;
    cbn; try (now constructor); (eapply RunTrap; [|eassumption]); cbn; auto.
  - cbn. specialize (IHc1 s). destruct (exec n c1 s) as [[[] t]|]; cbn in *; auto; try now apply RunSeqLeft.
    specialize (IHc2 t). destruct (exec n c2 t) as [[]|]; cbn in *; eauto using RunSeq.
  - rewrite diagonal. generalize n at 1. intros k. revert s. induction k; intros s; [easy|]. cbn [with_fuels loop] in *.
    pose proof (branch n e c Break s (IHc s) (RunBreak s)) as R.
    destruct (exec n (If e c Break) s) as [[[] t]|]; try (now constructor); specialize (IHk t);
      destruct (loop k _ t) as [[]|]; cbn in *; eauto using RunAgain.
Qed.

Theorem settled : statement.
Proof.
  left. split.
  - intros R. destruct (limit _ _ _ _ R) as [n L]. exists n. rewrite diagonal. auto.
  - intros [n E]. pose proof (derived n c s) as D. now rewrite E in D.
Qed.
