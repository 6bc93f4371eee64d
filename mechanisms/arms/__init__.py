"""Inverse kinematics of serial arms: one pose or many, with singular poses and self-motions."""
