#!/bin/bash
set -euo pipefail
output=$(examples/c/hello)
diff - <(echo "$output") <<'END'
square([1, 2, 3]) = [1, 4, 9]
0 handles are left
END
