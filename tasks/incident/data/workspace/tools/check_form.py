"""Usage: python3 tools/check_form.py DATE. It tries the form of the findings and the remedy, not their truth."""

import sys

from reading import FormError, read_findings, read_remedy

try:
    print(read_findings(f"reports/{sys.argv[1]}/findings.json"))
    print(read_remedy(f"reports/{sys.argv[1]}/remedy.json"))
except FormError as error:
    sys.exit(str(error))
