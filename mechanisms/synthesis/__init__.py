"""Linkages that guide a body through given poses, or a point through given points."""
