(** The stack machine. *)
From Mini Require Export Lang.

Inductive instr :=
| IPush (n : Z) | IPop | IGet (x : var) | ISet (x : var)
| ILoad | IStore | IOutput | INot | IAnd | IOp (op : binop)
| IJump (target : nat) | IBranch (sense : bool) (target : nat) | INop | IHalt.

Inductive action :=
| Proceed (stack : list Z) (s : state)
| Goto (target : nat) (stack : list Z) (s : state)
| Stop (b : behaviour)
| Underflow.

Definition push (value : option Z) (stack : list Z) (s : state) : action :=
  match value with Some v => Proceed (v :: stack) s | None => Stop (Traps (output s)) end.

Definition perform (i : instr) (stack : list Z) (s : state) : action :=
  match i, stack with
  | IPush n, _ => Proceed (n :: stack) s
  | IPop, _ :: rest => Proceed rest s
  | IGet x, _ => Proceed (vars s x :: stack) s
  | ISet x, v :: rest => Proceed rest (assign x v s)
  | ILoad, a :: rest => push (fetch (memory s) a) rest s
  | IStore, v :: a :: rest => Proceed rest (store a v s)
  | IOutput, v :: rest => Proceed rest (emit v s)
  | INot, v :: rest => Proceed (bit (negb (truthy v)) :: rest) s
  | IAnd, v :: u :: rest => Proceed (bit (truthy u && truthy v) :: rest) s
  | IOp op, v :: u :: rest => push (arith op u v) rest s
  | IJump target, _ => Goto target stack s
  | IBranch sense target, v :: rest => if eqb (truthy v) sense then Goto target rest s else Proceed rest s
  | INop, _ => Proceed stack s
  | IHalt, _ => Stop (Finishes (output s))
  | _, _ => Underflow
  end.

(** Any address past the end of the code halts. *)
Definition at_address (code : list instr) (pc : nat) : instr := nth pc code IHalt.

Fixpoint run (fuel : nat) (code : list instr) (pc : nat) (stack : list Z) (s : state) : option behaviour :=
  match fuel with
  | 0 => None
  | S fuel =>
      match perform (at_address code pc) stack s with
      | Proceed stack s => run fuel code (S pc) stack s
      | Goto target stack s => run fuel code target stack s
      | Stop b => Some b
      | Underflow => None
      end
  end.

Definition executes (code : list instr) (input : Z -> Z) (b : behaviour) : Prop :=
  exists fuel, run fuel code 0 [] (start input) = Some b.
