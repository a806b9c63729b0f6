# Longplay with all the games. x86-64 only, as TextWorld has no other Linux build.
FROM python:3.12-slim-bookworm AS build
# TextWorld's interpreter is compiled when it is installed.
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/longplay \
    && /opt/longplay/bin/pip install --no-cache-dir --constraint constraints.txt '.[all]'

FROM python:3.12-slim-bookworm
COPY --from=build /opt/longplay /opt/longplay
# Runs, downloads and generated games all land in /data: mount a folder there.
ENV PATH=/opt/longplay/bin:$PATH LONGPLAY_CACHE=/data/cache HF_HOME=/data/cache/huggingface
WORKDIR /data
ENTRYPOINT ["longplay"]
CMD ["--help"]
