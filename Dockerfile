# Grading needs Linux for its sandbox. On macOS or Windows, from your course's folder:
#   docker build -t numgrade PATH/TO/THIS/FOLDER
#   docker run --rm -v "${PWD}:/course" -v numgrade-cache:/cache numgrade grade class --out results
# This file has not been built or run.
FROM python:3.12-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
# The official image has no bytecode, which every new container would otherwise compile again.
RUN pip install --no-cache-dir /source \
    && rm -rf /source \
    && python -m compileall -q -x 'site-packages|/tests?/' /usr/local/lib/python3.12
# `grader data` keeps data sets here.
ENV XDG_CACHE_HOME=/cache
WORKDIR /course
# Root lets the sandbox use chroot where Docker's kernel has no Landlock. Workers drop it.
ENTRYPOINT ["grader"]
CMD ["--help"]
