export const registryOf = (image: string): string => /^([^/]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io';
