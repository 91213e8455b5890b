From Mini Require Export Rules.
From Proofs Require Export Basics.

Lemma exec_while n e b s : exec n (While e b) s = loop n (exec n (If e b Break)) s.
Proof. reflexivity. Qed.

Lemma exec_if_runs n e a b :
  (forall s g t, exec n a s = Some (g, t) -> runs a s g t) -> (forall s g t, exec n b s = Some (g, t) -> runs b s g t) ->
  forall s g t, exec n (If e a b) s = Some (g, t) -> runs (If e a b) s g t.
Proof.
  intros A B s g t. cbn. unfold with_value. destruct (eval s e) eqn:E; intros H.
  - eapply RunIf; eauto. destruct (truthy z); auto.
  - inv H. eapply RunTrap; cbn; eauto.
Qed.

Lemma exec_runs n c : forall s g t, exec n c s = Some (g, t) -> runs c s g t.
Proof.
  induction c; intros s g t.
  7: { rewrite exec_while. generalize n at 1. intros k. revert s. induction k; intros s; [easy|]. cbn [loop].
       destruct (exec n (If e c Break) s) as [[h u]|] eqn:E; [|easy].
       apply exec_if_runs in E; [|auto|intros ? ? ? H; inv H; constructor].
       destruct h; intros H; try (injection H as <- <-); eauto using runs. }
  6: now apply exec_if_runs.
  5: { cbn. destruct (exec n c1 s) as [[h u]|] eqn:E; [|easy].
       destruct h; cbn; intros H; [eauto using runs|..]; inv H; apply RunSeqLeft; auto; easy. }
  all: cbn; unfold with_value; repeat case_one; intros H; inv H; try (now constructor).
  all: eapply RunTrap; [|eassumption]; cbn; auto.
Qed.

Lemma runs_exec c s g t : runs c s g t -> exists n, exec n c s = Some (g, t).
Proof.
  induction 1; try (exists 0; cbn; unfold with_value; now rewrite ?H, ?H0).
  - exists 0. destruct c; cbn in *; unfold with_value; intuition subst; rewrite H0; auto. now case_one.
  - destruct IHruns1 as [n A], IHruns2 as [m B]. exists (max n m). cbn.
    rewrite (exec_more _ _ _ (Nat.le_max_l n m) _ _ A). exact (exec_more _ _ _ (Nat.le_max_r n m) _ _ B).
  - destruct IHruns as [n A]. exists n. cbn. rewrite A. now destruct g.
  - destruct IHruns as [n A]. exists n. cbn. unfold with_value. rewrite H. now destruct (truthy v).
  - destruct IHruns1 as [n A], IHruns2 as [m B]. exists (S (max n m)). rewrite exec_while in *. cbn [loop].
    rewrite (exec_more _ _ _ (le_S _ _ (Nat.le_max_l n m)) _ _ A).
    destruct H0; subst; revert B; apply loop_more; try apply exec_more; auto using Nat.le_max_r.
  - destruct IHruns as [n A]. exists (S n). rewrite exec_while. cbn [loop]. now rewrite (exec_more n (S n) _ (le_S _ _ (le_n _)) _ _ A).
  - destruct IHruns as [n A]. exists (S n). rewrite exec_while. cbn [loop]. now rewrite (exec_more n (S n) _ (le_S _ _ (le_n _)) _ _ A).
Qed.

Lemma behaves_runs p input b : behaves p input b <-> exists g t, runs p (start input) g t /\ observe (Some (g, t)) = Some b.
Proof.
  split.
  - intros [n H]. destruct (exec n p _) as [[g t]|] eqn:E; [|easy]. eauto using exec_runs.
  - intros (g & t & R & H). destruct (runs_exec _ _ _ _ R) as [n E]. exists n. now rewrite E.
Qed.

Lemma while_ind e b (P : state -> signal -> state -> Prop) :
  (forall s g t h u, runs (If e b Break) s g t -> g = Next \/ g = Continued -> runs (While e b) t h u -> P t h u -> P s h u) ->
  (forall s t, runs (If e b Break) s Broke t -> P s Next t) ->
  (forall s t, runs (If e b Break) s Trapped t -> P s Trapped t) ->
  forall s g t, runs (While e b) s g t -> P s g t.
Proof. intros A L T s g t R. remember (While e b) as c eqn:E. induction R; inv E; eauto. easy. Qed.

(** Inverts every derivation about a statement of known form, but for loops. *)
Ltac undo := repeat match goal with
  | H : False |- _ => destruct H
  | H : ?g <> ?g |- _ => destruct (H eq_refl)
  | H : @eq signal _ _ |- _ => discriminate H
  | H : @eq bool _ _ |- _ => discriminate H
  | H : _ \/ _ |- _ => destruct H; subst
  | H : In _ (operands _) |- _ => cbn in H
  | H : runs (if ?x then _ else _) _ _ _ |- _ => destruct x eqn:?
  | H : runs ?c _ _ _ |- _ =>
      lazymatch c with Skip => idtac | Break => idtac | Continue => idtac | Seq _ _ => idtac | If _ _ _ => idtac end; inv H
  | H : eval _ (Num _) = _ |- _ => inv H
  end.

Theorem settled : statement.
Proof. left. split; [apply runs_exec|]. intros [n H]. eauto using exec_runs. Qed.
