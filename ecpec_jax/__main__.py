"""`python -m ecpec_jax` is the `ecpec` command."""

import sys

from ecpec_jax.cli import main

sys.exit(main())
