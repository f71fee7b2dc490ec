"""Each guild's hash-chained ledger: authorization, writing, loading and verification."""
