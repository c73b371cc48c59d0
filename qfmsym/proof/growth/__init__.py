"""How an expression behaves near a limit: its asymptotic series along each path there."""
