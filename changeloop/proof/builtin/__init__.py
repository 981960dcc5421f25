"""The checks that are written `uses: NAME`. Each loads only when it runs."""
