# From the repository's root: docker build -f deploy/Dockerfile -t dicesweep:0.1.0 .
# Choose the Python of the computer that starts the run, since Dask sends objects between the two.
ARG BASE=python:3.12-slim
FROM ${BASE}
COPY pyproject.toml README.md LICENSE /source/
COPY dicesweep /source/dicesweep
RUN python3 -m venv /opt/dicesweep && /opt/dicesweep/bin/pip install --no-cache-dir /source && rm -r /source
ENV PATH=/opt/dicesweep/bin:/usr/local/bin:/usr/bin:/bin HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
USER 65534
WORKDIR /tmp
CMD ["dicesweep", "--help"]
