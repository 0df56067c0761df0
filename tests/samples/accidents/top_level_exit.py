# expect note: would have ended Python
import sys

sys.exit()
