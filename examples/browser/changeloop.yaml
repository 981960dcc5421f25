version: 1
setup:
  run: npm install --no-package-lock --no-audit --no-fund
checks:
  browser:
    run: python3 -m pytest -q --junitxml="$CL_REPORT"
    report: junit
    inputs: ["site/**", "tests/**"]
    tools: [chromium --version]
    service:
      run: python3 -m http.server "$CL_PORT" --bind 127.0.0.1 --directory site
      ready: /index.html
