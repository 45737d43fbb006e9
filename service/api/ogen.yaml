generator:
  convenient_errors: "on"
  features:
    disable_all: true
    enable: [paths/server]
