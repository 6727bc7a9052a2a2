"""Claims that reach past one formula of real arithmetic: lemmas, symbolic sizes, induction and calculus."""
