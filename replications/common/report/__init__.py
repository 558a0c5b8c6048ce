"""What every report is made with: verdicts, printed numbers, plots and sentences."""
