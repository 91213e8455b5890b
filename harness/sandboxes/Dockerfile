ARG BASE
FROM ${BASE}
USER root
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    git procps python-is-python3 python3 python3-pytest \
 && rm -rf /var/lib/apt/lists/* \
 && (getent passwd 1000 || useradd --uid 1000 --home-dir /tmp/.home --no-create-home --shell /bin/bash agent)
ARG PACKAGES
RUN [ -z "$PACKAGES" ] || { apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $PACKAGES \
 && rm -rf /var/lib/apt/lists/*; }
