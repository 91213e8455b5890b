From Mini Require Export Machine.

Lemma run_more code b n : forall m pc stack s, n <= m -> run n code pc stack s = Some b -> run m code pc stack s = Some b.
Proof. induction n; intros [|m] pc stack s L; try easy. cbn. destruct (perform _ _ _); auto using le_S_n. Qed.

Definition result_of code := run 300 code 0 [] (start (fun _ => 0%Z)).

Lemma result_executes code b : result_of code = Some b -> executes code (fun _ => 0%Z) b.
Proof. unfold result_of. generalize 300. intros n H. now exists n. Qed.

Lemma executes_once code a b : result_of code = Some a -> executes code (fun _ => 0%Z) b -> a = b.
Proof.
  unfold result_of. generalize 300. intros n A [m B].
  apply (run_more _ _ _ _ _ _ _ (Nat.le_max_l n m)) in A. apply (run_more _ _ _ _ _ _ _ (Nat.le_max_r n m)) in B. congruence.
Qed.
