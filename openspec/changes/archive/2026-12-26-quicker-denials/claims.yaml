claims:
  - id: still-redacts
    says: Secrets are taken out of logs and of the ledger as before
    check: unit
    tests: [test_redaction_takes_secrets_and_leaves_the_rest, test_decisions_go_to_the_ledger_without_their_secrets]
    kind: kept
