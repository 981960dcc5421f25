"""The files that people write: changeloop.yaml and claims.yaml."""
