"""`task=regression`: what is this reading, given these conditions?"""
