"""Reports on what the sessions cost and did. The queries behind them are history's."""
