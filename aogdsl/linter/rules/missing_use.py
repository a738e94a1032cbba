"""`use` names a grammar that is neither in this file's folder nor built in."""

BAD = """
use fase
find fase.Face
"""
GOOD = """
use face
find face.Face
"""
