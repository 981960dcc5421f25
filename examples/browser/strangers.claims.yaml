claims:
  - id: greets
    says: Someone who gives no name is greeted as a stranger
    check: browser
    tests: [test_greets_a_stranger]
  - id: accessible
    says: The page has no accessibility fault that axe can find
    check: browser
    tests: [test_is_accessible]
    kind: kept
