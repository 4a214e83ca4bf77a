"""`python -m deixis`."""

import sys

from deixis.front.cli import main

sys.exit(main())
