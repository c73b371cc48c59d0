"""An asymptotic claim about r_ω, followed through the range of ω as the depth grows."""
