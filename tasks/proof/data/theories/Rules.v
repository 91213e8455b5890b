(** The rules of the language manual, which know nothing of fuel. *)
From Mini Require Import Lang.

(** The expressions that a statement evaluates before it does anything else. *)
Definition operands (c : stmt) : list expr :=
  match c with
  | Assign _ e | Output e | If e _ _ => [e]
  | Store a e => [a; e]
  | _ => []
  end.

Inductive runs : stmt -> state -> signal -> state -> Prop :=
| RunSkip s : runs Skip s Next s
| RunBreak s : runs Break s Broke s
| RunContinue s : runs Continue s Continued s
| RunAssign x e s v : eval s e = Some v -> runs (Assign x e) s Next (assign x v s)
| RunStore a e s u v : eval s a = Some u -> eval s e = Some v -> runs (Store a e) s Next (store u v s)
| RunOutput e s v : eval s e = Some v -> runs (Output e) s Next (emit v s)
| RunTrap c e s : In e (operands c) -> eval s e = None -> runs c s Trapped s
| RunSeq a b s t g u : runs a s Next t -> runs b t g u -> runs (Seq a b) s g u
| RunSeqLeft a b s g t : runs a s g t -> g <> Next -> runs (Seq a b) s g t
| RunIf e a b s v g t : eval s e = Some v -> runs (if truthy v then a else b) s g t -> runs (If e a b) s g t
| RunAgain e b s g t h u :
    runs (If e b Break) s g t -> g = Next \/ g = Continued -> runs (While e b) t h u -> runs (While e b) s h u
| RunLeave e b s t : runs (If e b Break) s Broke t -> runs (While e b) s Next t
| RunAbort e b s t : runs (If e b Break) s Trapped t -> runs (While e b) s Trapped t.

Definition statement : Prop :=
  decided (forall c s g t, runs c s g t <-> exists fuel, exec fuel c s = Some (g, t)).
