"""What training needs: data-bins, losses, the schedule, the optimizer and dev scoring."""
