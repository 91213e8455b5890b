(** Lock-step simulation, and how to refute a pass by one program. *)
From Mini Require Export Lang.

Ltac inv H := inversion H; subst; clear H.
Ltac split_bools := repeat match goal with
  | H : _ && _ = true |- _ => apply andb_prop in H; destruct H
  | H : _ || _ = false |- _ => apply orb_false_elim in H; destruct H
  | H : negb _ = true |- _ => apply negb_true_iff in H
  | H : (_ =? _)%Z = true |- _ => apply Z.eqb_eq in H
  | H : (_ =? _)%Z = false |- _ => apply Z.eqb_neq in H
  | H : (_ <? _)%Z = true |- _ => apply Z.ltb_lt in H
  | H : (_ =? _) = true |- _ => apply Nat.eqb_eq in H
  end.
(** Takes apart the innermost thing that the goal matches on. *)
Ltac case_one := match goal with |- context [match ?x with _ => _ end] =>
  lazymatch x with context [match _ with _ => _ end] => fail | _ => (is_var x; destruct x) || destruct x eqn:? end end.

Lemma truthy_bit b : truthy (bit b) = b.
Proof. now destruct b. Qed.

Lemma among_In x xs : among x xs = true <-> In x xs.
Proof.
  unfold among. rewrite existsb_exists. split.
  - intros (y & H & E). apply Nat.eqb_eq in E. now subst.
  - exists x. now rewrite Nat.eqb_refl.
Qed.

Lemma among_out x xs : among x xs = false -> ~ In x xs.
Proof. rewrite <- among_In. congruence. Qed.

Lemma disjoint_out xs ys x : disjoint xs ys = true -> In x xs -> ~ In x ys.
Proof. unfold disjoint. rewrite forallb_forall. intros D I. now apply among_out, negb_true_iff, D. Qed.

Lemma assign_other x v s y : y <> x -> vars (assign x v s) y = vars s y.
Proof. cbn. now destruct (Nat.eqb_spec y x). Qed.

Lemma eval_same s t e :
  (forall x, In x (uses e) -> vars s x = vars t x) -> (loads e = true -> memory s = memory t) -> eval s e = eval t e.
Proof.
  induction e; cbn; intros V M; rewrite ?IHe, ?IHe1, ?IHe2, ?V; auto using in_or_app, orb_true_intro.
  now rewrite M.
Qed.

Lemma eval_assign x v s e : ~ In x (uses e) -> eval (assign x v s) e = eval s e.
Proof. intros N. apply eval_same; auto. intros y I. apply assign_other. congruence. Qed.

Lemma eval_emit v s e : eval (emit v s) e = eval s e.
Proof. now apply eval_same. Qed.

Lemma eval_store a v s e : loads e = false -> eval (store a v s) e = eval s e.
Proof. intros N. apply eval_same; auto. congruence. Qed.

Lemma loop_more n : forall m f g s r,
  n <= m -> (forall s r, f s = Some r -> g s = Some r) -> loop n f s = Some r -> loop m g s = Some r.
Proof.
  induction n; intros [|m] f g s r L F H; try easy. cbn in *.
  destruct (f s) as [[k t]|] eqn:E; [|easy]. rewrite (F _ _ E). destruct k; eauto using le_S_n.
Qed.

Lemma exec_more n m c : n <= m -> forall s r, exec n c s = Some r -> exec m c s = Some r.
Proof.
  intros L. induction c; cbn; intros s r; auto.
  - destruct (exec n c1 s) as [[k t]|] eqn:E; [|easy]. rewrite (IHc1 _ _ E). destruct k; cbn; auto.
  - unfold with_value. repeat case_one; auto.
  - apply loop_more; auto. intros ? ?. unfold with_value. repeat case_one; auto.
Qed.

Lemma behaves_once p input a b : behaves p input a -> behaves p input b -> a = b.
Proof.
  intros [n A] [m B].
  destruct (exec n p _) eqn:N; [|easy]. destruct (exec m p _) eqn:M; [|easy].
  apply (exec_more _ _ _ (Nat.le_max_l n m)) in N. apply (exec_more _ _ _ (Nat.le_max_r n m)) in M. congruence.
Qed.

Definition outcome (p : stmt) := observe (exec 20 p (start (fun _ => 0%Z))).

Lemma refuted pass p :
  match outcome p, outcome (pass p) with Some a, Some b => a <> b | _, _ => False end -> ~ correct pass.
Proof.
  destruct (outcome p) eqn:A, (outcome (pass p)) eqn:B; try easy. intros D C. apply D.
  apply (behaves_once (pass p) (fun _ => 0%Z)); [apply (proj1 (C _ _ _))|]; exists 20; assumption.
Qed.

Ltac refute p := apply (refuted _ p); vm_compute; discriminate.

Definition block := fold_right Seq Skip.

(** What relates two states, for each way of leaving a statement. *)
Definition relation := state -> state -> Prop.
Definition sim (N B C : relation) (a b : result) : Prop :=
  match a, b with
  | Some (g, s), Some (h, t) =>
      g = h /\ match g with Next => N s t | Broke => B s t | Continued => C s t | Trapped => output s = output t end
  | None, None => True
  | _, _ => False
  end.

Lemma sim_weaken (N B C N' B' C' : relation) a b : sim N B C a b ->
  (forall s t, N s t -> N' s t) -> (forall s t, B s t -> B' s t) -> (forall s t, C s t -> C' s t) -> sim N' B' C' a b.
Proof. destruct a as [[[] s]|], b as [[h t]|]; cbn; intuition. Qed.

Lemma sim_then (M N B C : relation) a b f g :
  sim M B C a b -> (forall s t, M s t -> sim N B C (f s) (g t)) -> sim N B C (and_then a f) (and_then b g).
Proof. destruct a as [[k s]|], b as [[h t]|]; try easy. intros [<- H] F. destruct k; cbn; auto. Qed.

Lemma sim_value N B C e e' s t f g : eval s e = eval t e' -> output s = output t ->
  (forall v, eval s e = Some v -> sim N B C (f v) (g v)) -> sim N B C (with_value e s f) (with_value e' t g).
Proof. unfold with_value. intros <- ? ?. destruct (eval s e); cbn; auto. Qed.

Lemma sim_loop (I N B C : relation) f g : (forall s t, I s t -> sim I N I (f s) (g t)) ->
  forall n s t, I s t -> sim N B C (loop n f s) (loop n g t).
Proof.
  intros F. induction n; intros s t H; cbn; auto. specialize (F s t H).
  destruct (f s) as [[k u]|], (g t) as [[h v]|]; try easy; destruct F as [<- F]; destruct k; cbn; auto.
Qed.

Lemma sim_correct (R : stmt -> relation) pass : (forall p s t, R p s t -> output s = output t) ->
  (forall n p input, sim (R p) (R p) (R p) (exec (S n) p (start input)) (exec (S n) (pass p) (start input))) ->
  correct pass.
Proof.
  intros O H p input b.
  assert (E : forall n, observe (exec (S n) p (start input)) = observe (exec (S n) (pass p) (start input))).
  { intros n. specialize (H n p input).
    destruct (exec _ p _) as [[k s]|], (exec _ (pass p) _) as [[h t]|]; try easy.
    destruct H as [<- H]. destruct k; cbn; do 2 f_equal; eauto. }
  split; intros [n B]; exists (S n); [rewrite <- E|rewrite E]; destruct (exec n _ _) eqn:X; try discriminate;
    now rewrite (exec_more n (S n) _ (le_S _ _ (le_n _)) _ _ X).
Qed.

(** Two states that differ at most in variables outside [P]. *)
Definition agree (P : var -> Prop) : relation :=
  fun s t => (forall x, P x -> vars s x = vars t x) /\ memory s = memory t /\ output s = output t.

Lemma agree_eval P s t e : agree P s t -> (forall x, In x (uses e) -> P x) -> eval s e = eval t e.
Proof. intros (V & M & _) U. apply eval_same; auto. Qed.

Lemma agree_output P s t : agree P s t -> output s = output t.
Proof. now intros (_ & _ & O). Qed.

Lemma agree_assign (P Q : var -> Prop) s t x v :
  agree P s t -> (forall y, Q y -> y <> x -> P y) -> agree Q (assign x v s) (assign x v t).
Proof. intros (V & M & O) H. repeat split; auto. cbn. intros y. destruct (Nat.eqb_spec y x); auto. Qed.

Lemma agree_store P s t a v : agree P s t -> agree P (store a v s) (store a v t).
Proof. intros (V & M & O). repeat split; auto. cbn. now rewrite M. Qed.

Lemma agree_emit P s t v : agree P s t -> agree P (emit v s) (emit v t).
Proof. intros (V & M & O). repeat split; auto. cbn. now rewrite O. Qed.

Lemma agree_less (P Q : var -> Prop) s t : agree P s t -> (forall x, Q x -> P x) -> agree Q s t.
Proof. intros (V & M & O) H. repeat split; auto. Qed.

Lemma below_fresh c x : In x (reads c ++ writes c) -> x < fresh c.
Proof.
  intros H. apply le_n_S. revert x H. apply Forall_forall. now apply list_max_le.
Qed.

(** What every assignment and store of [c] keeps, [c] keeps. *)
Lemma exec_keeps (P : state -> Prop) n c : (forall v s, P s -> P (emit v s)) ->
  (forall x v s, In x (writes c) -> P s -> P (assign x v s)) ->
  (forall a u v s, In a (stores c) -> eval s a = Some u -> P s -> P (store u v s)) ->
  forall s g t, exec n c s = Some (g, t) -> P s -> P t.
Proof.
  intros O. induction c; cbn; intros A S s g t; unfold with_value, and_then.
  7: { generalize n at 1. intros k. revert s. induction k; intros s; [easy|]. cbn.
       destruct (eval s e); [destruct (truthy z)|]; try (intros H; now inv H).
       destruct (exec n c s) as [[[] u]|] eqn:E; intros H; try (inv H; fail); try (injection H as <- <-); eauto. }
  5: { destruct (exec n c1 s) as [[k u]|] eqn:E; [|easy]. intros H Ps.
       assert (P u) by (eapply IHc1; eauto using in_or_app).
       destruct k; try (now inv H). eapply IHc2; eauto using in_or_app. }
  5: { repeat case_one; [apply IHc1 | apply IHc2 | congruence]; eauto using in_or_app. }
  all: repeat case_one; intros H; inv H; eauto.
Qed.

Lemma sim_also (P : state -> Prop) N B C a b : sim N B C a b -> (forall g t, b = Some (g, t) -> P t) ->
  sim (fun s t => N s t /\ P t) (fun s t => B s t /\ P t) (fun s t => C s t /\ P t) a b.
Proof. destruct a as [[g s]|], b as [[h t]|]; try easy. intros [<- H] K. destruct g; cbn; eauto. Qed.
