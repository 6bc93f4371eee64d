"""Robots from URDF and MJCF files: a tree of joints, with loops and couplings."""
