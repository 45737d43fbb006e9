story: An operator can close work that is not DEAD.
breaks: operators-obeyed
edits:
  - file: service/payment/operate.go
    old: "if p.Queue != QueueDead {"
    new: "if p.Queue != QueueDead && p.Queue != QueueWork {"
