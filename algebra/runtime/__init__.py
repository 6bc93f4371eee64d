"""What every computation needs: its clock, its compiler, its precision."""
