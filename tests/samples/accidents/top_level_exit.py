# expect note: SystemExit
import sys

sys.exit()
