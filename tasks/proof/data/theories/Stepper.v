(** The debugger runs a program one small step at a time, with the work that is left on a stack. *)
From Mini Require Import Lang.

Inductive frame := Then (c : stmt) | Inside (e : expr) (body : stmt).

Inductive point :=
| Before (c : stmt) (k : list frame) (s : state)
| Leaving (g : signal) (k : list frame) (s : state)
| Over (b : behaviour).

Definition needing (e : expr) (s : state) (go : Z -> point) : point :=
  match eval s e with Some v => go v | None => Over (Traps (output s)) end.

Definition step (p : point) : point :=
  match p with
  | Before c k s =>
      match c with
      | Skip => Leaving Next k s
      | Assign x e => needing e s (fun v => Leaving Next k (assign x v s))
      | Store a e => needing a s (fun u => needing e s (fun v => Leaving Next k (store u v s)))
      | Output e => needing e s (fun v => Leaving Next k (emit v s))
      | Seq a b => Before a (Then b :: k) s
      | If e a b => needing e s (fun v => Before (if truthy v then a else b) k s)
      | While e b => needing e s (fun v => if truthy v then Before b (Inside e b :: k) s else Leaving Next k s)
      | Break => Leaving Broke k s
      | Continue => Leaving Continued k s
      end
  | Leaving Trapped _ s => Over (Traps (output s))
  | Leaving _ [] s => Over (Finishes (output s))
  | Leaving Next (Then c :: k) s => Before c k s
  | Leaving g (Then _ :: k) s => Leaving g k s
  | Leaving Broke (Inside _ _ :: k) s => Leaving Next k s
  | Leaving _ (Inside e b :: k) s => Before (While e b) k s
  | Over _ => p
  end.

Fixpoint steps (n : nat) (p : point) : point := match n with 0 => p | S n => steps n (step p) end.

Definition statement : Prop :=
  decided (forall p input b, behaves p input b <-> exists n, steps n (Before p [] (start input)) = Over b).
