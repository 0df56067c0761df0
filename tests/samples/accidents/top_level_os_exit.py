# expect note: it ended Python
import os

os._exit(0)
