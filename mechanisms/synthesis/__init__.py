"""Linkages that guide a body through given poses."""
