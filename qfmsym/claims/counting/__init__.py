"""The letters r_ω and Ω in a claim: what they mean, their values, and where they are tried."""
