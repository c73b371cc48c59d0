"""What a check works on and gives: statements, hypotheses, verdicts and derivations."""
