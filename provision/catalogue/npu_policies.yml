---
# Volcano takes the pods of one controller for one distributed job, and these policies refuse such a job small pods.
# A replica that asks for at most `chips` gets `policy` in their place, which treats it as they treat a lone pod.
for_replicas:
  chip2-node16: {chips: 1, policy: chip1-node16}
  chip2-node8: {chips: 1, policy: chip1-node8}
  chip8-node8-sp: {chips: 8, policy: chip8-node8}
  chip8-node8-ra64-sp: {chips: 8, policy: chip8-node8}
# The rules of the first Atlas 800, which a pod with neither a policy nor a selector gets.
fallback: {most_chips: 8, refused_counts: [3, 5, 6, 7]}
