"""What all agents have in common. Every other package here is one agent.

The modules of this folder find logs and read them. `asking`, `moving` and `wiring` serve an agent's other `abilities`.
"""
