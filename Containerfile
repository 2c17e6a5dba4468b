# kernelgate with PyTorch, Triton and a current ROCm compiler. It needs no GPU. In a library's folder:
#
#   podman run --rm -v "$PWD:/library" kernelgate pytest --kernelgate=emu-gfx942

# This is Debian 12 with micromamba, which fetches the patchelf that auditwheel needs.
FROM mambaorg/micromamba:debian12-slim AS wheel
USER root
COPY . /source
RUN /source/scripts/build-wheel --yes

FROM debian:12
COPY scripts /opt/kernelgate/scripts
COPY shims /opt/kernelgate/shims
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3-dev python3-venv \
    && /opt/kernelgate/scripts/install-deps --yes hip && rm -rf /var/lib/apt/lists/*
COPY --from=wheel /source/build/dist /opt/kernelgate/dist
ENV PATH=/opt/kernelgate/venv/bin:$PATH
RUN python3 -m venv /opt/kernelgate/venv \
    && pip install --no-cache-dir /opt/kernelgate/dist/*.whl pytest pytest-xdist 'torch==2.16.*'
WORKDIR /library
