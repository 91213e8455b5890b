(** A pass that changes only expressions gives the very same result. *)
From Mini Require Import Lang.

Lemma loop_ext f g : (forall s, f s = g s) -> forall n s, loop n f s = loop n g s.
Proof. intros E. induction n; intros s; cbn; auto. rewrite E. destruct (g s) as [[[] t]|]; auto. Qed.

Lemma by_equality pass : (forall n c s, exec n (pass c) s = exec n c s) -> correct pass.
Proof. intros E p input b. split; intros [n H]; exists n; now rewrite E in *. Qed.

(** A program without loops runs whatever the fuel. *)
Ltac differs p :=
  let C := fresh in let H := fresh in
  intros C; destruct (proj1 (C p (fun _ => 0%Z) _) (ex_intro _ 0 eq_refl)) as [? H]; vm_compute in H; discriminate H.
