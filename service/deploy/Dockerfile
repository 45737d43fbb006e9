# From the repository's root:
#
#   GOOS=linux make build
#   docker build -f service/deploy/Dockerfile -t safeledger .
#
# The image holds one static binary. To call a wallet or a webhook over TLS,
# mount your CA bundle at /etc/ssl/certs/ca-certificates.crt.

FROM scratch AS walletsim
COPY bin/walletsim /walletsim
USER 65532:65532
EXPOSE 8090
ENTRYPOINT ["/walletsim"]
CMD ["serve", "--listen=0.0.0.0:8090"]

FROM scratch AS safeledger
COPY bin/safeledger /safeledger
USER 65532:65532
ENV SAFELEDGER_LISTEN=0.0.0.0:8080 SAFELEDGER_OPS_LISTEN=0.0.0.0:9090
EXPOSE 8080 9090
ENTRYPOINT ["/safeledger"]
CMD ["serve"]
