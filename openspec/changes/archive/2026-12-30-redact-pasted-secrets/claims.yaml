claims:
  - id: redact-pasted-secrets
    scenario: A claim contains a copied value
    check: unit
    tests: [test_a_secret_in_a_claim_or_an_undo_stays_out_of_messages_and_reports]
