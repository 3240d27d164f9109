"""An outside referee that asks its bots nothing."""

import json
import sys

roll = int(sys.argv[1]) % 6
print(json.dumps({"ranks": [roll % 2, 1 - roll % 2], "roll": roll, "pips": [roll, 5 - roll]}))
