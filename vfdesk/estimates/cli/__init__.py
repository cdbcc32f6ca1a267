"""The commands predict, explain and recalibrate, and the benchmarks of photographs."""
