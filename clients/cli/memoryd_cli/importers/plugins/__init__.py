"""Reading the three dsh memory plugins' stores."""
