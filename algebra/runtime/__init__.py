"""What every computation needs: its clock, its cores, its compiler, its precision and its files."""
